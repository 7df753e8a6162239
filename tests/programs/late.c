#include "spin.h"

void late_work(long milliseconds);

void late_work(long milliseconds)
{
    FOR_MILLISECONDS(milliseconds)
        spin(100000);
}
