/* The entry points whose arguments gfortran 16 changed, as 12 to 15 call them. */
#include "image/sync.h"
#include "image/team.h"

const bool fsp_caf_for_16 = false;

static struct fsp_caf_report without_stat(const char *statement)
{
    return (struct fsp_caf_report){statement, NULL, NULL, 0};
}

/* `distance` counts teams upwards from the current one. */
static const struct fsp_caf_team *ancestor(int distance)
{
    if (!fsp_caf.team)
        fsp_caf_join();
    const struct fsp_caf_team *team = fsp_caf.team;
    for (; distance > 0 && team->parent; distance--)
        team = team->parent;
    return team;
}

FSP_ENTRY int _gfortran_caf_this_image(int distance)
{
    return ancestor(distance)->index;
}

/* `failed` is -1 if absent. */
FSP_ENTRY int _gfortran_caf_num_images(int distance, int failed)
{
    const struct fsp_caf_team *team = ancestor(distance);
    if (failed < 0)
        return team->size;
    int count = fsp_caf_count_images(team, FARSPAN_RANK_FAILED);
    return failed ? count : team->size - count;
}

FSP_ENTRY int _gfortran_caf_image_status(int image)
{
    return fsp_caf_image_status(ancestor(0), image);
}

FSP_ENTRY void _gfortran_caf_form_team(int number, void **team)
{
    fsp_caf_form_team(number, NULL, team, without_stat("form team"));
}

FSP_ENTRY void _gfortran_caf_change_team(void *const *team)
{
    fsp_caf_change_team(*team, without_stat("change team"));
}

FSP_ENTRY void _gfortran_caf_end_team(void)
{
    fsp_caf_end_team(without_stat("end team"));
}

FSP_ENTRY void _gfortran_caf_sync_team(void *const *team)
{
    fsp_caf_sync_named_team(*team, without_stat("sync team"));
}

/* These three get the address of a pointer to ERRMSG=. */

FSP_ENTRY void _gfortran_caf_sync_all(int *stat, char *const *message, size_t length)
{
    fsp_caf_sync_all(stat, message ? *message : NULL, length);
}

FSP_ENTRY void _gfortran_caf_sync_images(int count, const int *images, int *stat, char *const *message, size_t length)
{
    fsp_caf_sync_images(count, images, stat, message ? *message : NULL, length);
}

FSP_ENTRY void _gfortran_caf_sync_memory(int *stat, char *const *message, size_t length)
{
    fsp_caf_sync_memory(stat, message ? *message : NULL, length);
}
