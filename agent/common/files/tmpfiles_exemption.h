/* Keeps systemd-tmpfiles from deleting files that have not been used for a while, as it does in
 * /var/tmp on many systems. The marks stay on the disk, so they also hold while no agent is up. */
#pragma once

/* Marks one file, folder or link, if it exists. A folder's mark does not cover what is in it. */
void tmpfiles_exempt(const char *path);

/* Marks the path and everything below it. */
void tmpfiles_exempt_tree(const char *path);

/* Covers everything that is ever in the folder, but only until the returned descriptor is closed.
 */
int tmpfiles_exempt_while_open(const char *folder);
