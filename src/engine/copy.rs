//! Copying a run into one that is already allocated.

use std::collections::VecDeque;

/// Like `clone_from`, which a derived `Clone` does not pass on to its fields.
pub trait CopyFrom {
    fn copy_from(&mut self, other: &Self);
}

/// Most of a run's lists are empty in most runs, and even copying nothing takes a call.
macro_rules! for_lists {
    ($($list:ident),*) => {$(
        impl<T: Copy> CopyFrom for $list<T> {
            #[inline(always)]
            fn copy_from(&mut self, other: &Self) {
                self.clear();
                if !other.is_empty() {
                    self.extend(other);
                }
            }
        }
    )*};
}
for_lists!(Vec, VecDeque);

/// Copies a list whose items have lists of their own.
#[inline(always)]
pub fn copy_each<T: CopyFrom + Default>(own: &mut Vec<T>, other: &[T]) {
    if own.len() != other.len() {
        own.resize_with(other.len(), T::default);
    }
    for (own, other) in own.iter_mut().zip(other) {
        own.copy_from(other);
    }
}

/// Implements [`CopyFrom`] for a struct, all of whose fields must be named: `values` are `Copy`, `parts` are
/// [`CopyFrom`], and `lists` are lists of parts.
macro_rules! copy_from {
    ($type:ident { values: $($value:ident),*; parts: $($part:ident),* $(; lists: $($list:ident),*)? }) => {
        impl $crate::engine::copy::CopyFrom for $type {
            #[inline(always)]
            fn copy_from(&mut self, other: &Self) {
                let Self { $($value,)* $($part,)* $($($list,)*)? } = other;
                $(self.$value = *$value;)*
                $($crate::engine::copy::CopyFrom::copy_from(&mut self.$part, $part);)*
                $($($crate::engine::copy::copy_each(&mut self.$list, $list);)*)?
            }
        }
    };
}
pub(super) use copy_from;
