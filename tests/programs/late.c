#include "spin.h"

OWN_FRAME void late_work(long milliseconds)
{
    FOR_MILLISECONDS(milliseconds)
        spin(100000);
}
