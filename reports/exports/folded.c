#include "reports/exports/folded.h"

#include <inttypes.h>

#include "reports/labels/labels.h"
#include "reports/util/display.h"

/* The format has no escape for a semicolon, which Rust's names may have, as in [u8; 4]. */
static char *frame_name(const Labels *labels, uint32_t function)
{
    const char *label = function == PROFILE_NONE ? OTHER_CALLS : labels_function(labels, function);
    return g_strdelimit(display_clean(label), ";", ',');
}

void exports_folded(const Profile *profile, const HardwareOptions *hardware, GString *out)
{
    const GArray *tree = profile->call_details.tree;
    g_autoptr(Labels) labels = labels_new(profile);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    for (uint32_t i = 0; i < tree->len; i++) {
        const ProfileContext *context = &g_array_index(tree, ProfileContext, i);
        g_ptr_array_add(names, frame_name(labels, context->function));
        if (context->self.instructions == 0)
            continue;
        for (uint32_t at = i; at != PROFILE_NONE;
             at = g_array_index(tree, ProfileContext, at).parent)
            g_ptr_array_add(chain, names->pdata[at]);
        while (chain->len > 0) {
            g_string_append(out, g_ptr_array_steal_index(chain, chain->len - 1));
            g_string_append_c(out, chain->len > 0 ? ';' : ' ');
        }
        g_string_append_printf(out, "%" PRIu64 "\n", context->self.instructions);
    }
}
