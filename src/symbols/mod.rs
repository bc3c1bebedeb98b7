//! From addresses to functions, inlined frames and lines.
