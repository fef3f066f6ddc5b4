"""WHIRL: text vectors and a soft logic over them (Cohen, 1999). Knows nothing of HTML."""
