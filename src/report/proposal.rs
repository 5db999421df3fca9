//! A planner's proposal and its price.
