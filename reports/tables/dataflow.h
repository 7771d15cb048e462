/* The tables of --dataflow. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind dataflow_tables[];
