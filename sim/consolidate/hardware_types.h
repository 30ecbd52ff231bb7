/* The kinds of host and of VM in a data centre. */
#pragma once

#include "common/base/error.h"

#define HARDWARE_MAX_TYPES 64
#define HARDWARE_MAX_POWER_POINTS 11

enum {
    RESOURCE_CPU,     /* MIPS */
    RESOURCE_MEMORY,  /* MB */
    RESOURCE_NETWORK, /* Mbit/s */
    RESOURCE_COUNT,
};

typedef struct {
    double amounts[RESOURCE_COUNT]; /* that a host has, or a VM may use */

    /* Hosts only: the power drawn at even steps from idle to full use. */
    double watts[HARDWARE_MAX_POWER_POINTS];
    size_t power_points;
} hardware_type;

typedef struct {
    hardware_type types[HARDWARE_MAX_TYPES];
    size_t count;
} hardware;

/* The two hosts and four VMs of CloudSim's PlanetLab experiments, with power linear in use. */
extern const hardware hardware_default_hosts, hardware_default_vms;

/* Both read a CSV file with a row for each type, and leave *self alone if `path` is NULL. The
 * columns are cores, mips (or mips_per_core), ram_mb and bw_mbit; for hosts also w0 and w100, with
 * or without all of w10 to w90. */
bool hardware_read_hosts(hardware *self, const char *path, GError **error);
bool hardware_read_vms(hardware *self, const char *path, GError **error);

/* `use` is the share of the host's CPU that is wanted, and may pass 1. */
double hardware_watts(const hardware_type *host, double use);
