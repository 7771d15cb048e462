#include "reports/profile/call_limit.h"

#define OF_A_SUM ", and no summed run was cut short otherwise"

bool call_limit_is_only_reason(const Profile *profile)
{
    const char *reason = profile_incomplete(profile);
    if (!reason)
        return false;
    if (profile->run.summed > 1)
        return g_str_has_suffix(reason, OF_A_SUM);
    /* `merge` puts the name of a file before the reason. */
    return g_regex_match_simple("(^|: )stopped at --calls [0-9]+$", reason, G_REGEX_RAW, 0);
}

char *call_limit_reason_of_sum(const char *first)
{
    return g_strconcat(first, g_str_has_suffix(first, OF_A_SUM) ? "" : OF_A_SUM, NULL);
}
