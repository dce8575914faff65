"""`dslc check`: finds calls of a hand-written operator's folder, and judges them."""
