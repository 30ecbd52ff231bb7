/* Keeps systemd-tmpfiles from deleting what has not been used for a while, as many systems have it
 * do in /var/tmp. The marks stay on the disk, so they also hold while no agent is up. */
#pragma once

/* Marks one file, folder or link, if it exists. A folder's mark does not cover what is in it. */
void tmpfiles_exempt(const char *path);

/* Marks it and all that is below it. */
void tmpfiles_exempt_tree(const char *path);

/* Covers all that is ever in the folder, but only until the descriptor that it returns is closed.
 */
int tmpfiles_exempt_while_open(const char *folder);
