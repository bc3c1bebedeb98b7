//! Rows, call trees and comparisons of profiles, as data.
