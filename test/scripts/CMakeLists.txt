hitstream_pytest(test_check_layers.py test_environment.py test_get_data.py test_install.py
  test_rates.py test_report.py test_run.py test_scan.py)
