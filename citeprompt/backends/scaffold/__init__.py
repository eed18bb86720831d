"""The scaffold model of Ghosal, Varanasi and Kordoni (2024), and its BiLSTM baselines."""
