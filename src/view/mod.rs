//! Text and screens, drawn from what the other modules work out.
