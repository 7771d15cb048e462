/* Bar charts of estimated energy, by operation and by model. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_energy, charts_models;

/* Adds the estimate's warnings to the chart's notes, without repeating any. */
void charts_note_estimate(Chart *chart, const Estimate *estimate);
