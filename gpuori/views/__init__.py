"""What people look at: a scan's files, the report, plots and the web page."""
