/* Bar charts of estimated energy, by operation and by model. */
#pragma once

#include "reports/charts/charts.h"

ChartBuilder charts_energy, charts_models;

/* Adds those of the estimate's warnings that the chart's notes lack. */
void charts_note_estimate(Chart *chart, const Estimate *estimate);
