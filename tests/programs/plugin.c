#include <zonetop.h>

void plugin_run(void);

void plugin_run(void)
{
    ZT_ZONE("from the plugin");
}
