set_tests_properties(proofs/bounds/steps.py proofs/bounds/constants PROPERTIES LABELS proof)
