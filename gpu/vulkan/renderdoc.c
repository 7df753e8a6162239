#include "gpu/vulkan/renderdoc.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <renderdoc_app.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "gpu/vulkan/policy.h"
#include "gpu/vulkan/storage.h"

#define LIBRARY "librenderdoc.so"
#define LAYER_SWITCH "ENABLE_VULKAN_RENDERDOC_CAPTURE"
#define LAYER_FUNCTION(name) "VK_LAYER_RENDERDOC_Capture" #name

static void *library;
static RENDERDOC_API_1_1_2 *api;
static _Atomic bool capturing;

/* As it loads, RenderDoc opens a port on every interface, through which anybody could take and
 * fetch captures. So it is loaded by a thread that may not bind a socket. */
static void *load_without_port(void *unused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bind, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}))
        module_notice("no RenderDoc: cannot keep it from opening a port: %s", strerror(errno));
    else if (!(library = dlopen(LIBRARY, RTLD_NOW)))
        module_notice("no RenderDoc: %s", dlerror());
    return unused;
}

static void load(void)
{
    pthread_t thread;
    if (getenv(LAYER_SWITCH) || dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD)) {
        module_notice("the renderdoc setting has no effect: the program has RenderDoc already");
        return;
    }
    if (module_start_thread(&thread, load_without_port))
        pthread_join(thread, NULL);
    /* It sets this. The loader would then add it again, and to child processes, with a port. */
    unsetenv(LAYER_SWITCH);
    pRENDERDOC_GetAPI get = library ? (pRENDERDOC_GetAPI)dlsym(library, "RENDERDOC_GetAPI") : NULL;
    if (!get || !get(eRENDERDOC_API_Version_1_1_2, (void **)&api))
        return;
    api->MaskOverlayBits(0, 0);
    api->SetCaptureKeys(NULL, 0);
    api->SetFocusToggleKeys(NULL, 0);
    api->SetCaptureOptionU32(eRENDERDOC_Option_DebugOutputMute, 0);
}

PFN_vkGetInstanceProcAddr renderdoc_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct settings settings = {.value[SETTING_RENDERDOC] = RENDERDOC_OFF};
    backend->settings(&settings);
    if (settings.value[SETTING_RENDERDOC] == RENDERDOC_OFF)
        return NULL;
    pthread_once(&once, load);
    return api ? (PFN_vkGetInstanceProcAddr)dlsym(library, LAYER_FUNCTION(GetInstanceProcAddr))
               : NULL;
}

list_extensions *renderdoc_extension_filter(void)
{
    return renderdoc_load() ? (list_extensions *)dlsym(
                                  library, LAYER_FUNCTION(EnumerateInstanceExtensionProperties))
                            : NULL;
}

PFN_vkGetDeviceProcAddr renderdoc_device_finder(void)
{
    return (PFN_vkGetDeviceProcAddr)dlsym(library, LAYER_FUNCTION(GetDeviceProcAddr));
}

bool renderdoc_capturing(void)
{
    return RELAXED(capturing);
}

static void alert(const char *before, const char *detail)
{
    char text[PATH_MAX + 80];
    snprintf(text, sizeof text, "%s%s", before, detail);
    backend->record(RECORD_ALERT, &(uint64_t){0}, 0, text, strlen(text));
}

static void begin_capture(uint32_t number)
{
    char what[32];
    char path[PATH_MAX];
    snprintf(what, sizeof what, "%u", number);
    if (!storage_path(what, path)) {
        alert("cannot make a folder for RenderDoc's capture: ", strerror(errno));
        return;
    }
    api->SetCaptureFilePathTemplate(path);
    capturing = true;
    api->StartFrameCapture(NULL, NULL);
}

static void end_capture(void)
{
    char path[PATH_MAX + 64];
    uint32_t index = api->GetNumCaptures();
    if (api->EndFrameCapture(NULL, NULL) && api->GetCapture(index, path, NULL, NULL))
        alert("saved a frame for RenderDoc: ", path);
    else
        alert("RenderDoc could not save the frame; its log is in ", "/tmp/RenderDoc");
    capturing = false;
}

void renderdoc_end_frame(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint32_t answered;
    static uint32_t saved;
    if (pthread_mutex_trylock(&lock))
        return;
    int error = errno;
    if (capturing)
        end_capture();
    uint32_t asked = policy_setting(SETTING_RENDERDOC) % RENDERDOC_OFF;
    if (asked > answered)
        begin_capture(++saved);
    answered = asked;
    errno = error;
    pthread_mutex_unlock(&lock);
}
