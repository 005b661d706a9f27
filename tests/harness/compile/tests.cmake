set_tests_properties(harness/compile/published.py PROPERTIES LABELS slow) # it fetches 80 MB
