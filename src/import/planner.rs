//! A planner's reply.
