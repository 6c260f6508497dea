"""Terminal tables, plots and the HTML page. They read results and compute none."""
