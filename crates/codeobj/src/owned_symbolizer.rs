//! A symbolizer that can be stored, since it borrows from no one.

use std::fmt;
use std::sync::Arc;

use crate::{CodeObject, Symbolizer};

self_cell::self_cell! {
    struct Pair {
        owner: Arc<CodeObject>,
        #[not_covariant]
        dependent: Symbolizer,
    }
}

/// A [`Symbolizer`] that keeps its code object open. It can move to another thread.
pub struct OwnedSymbolizer(Pair);

impl OwnedSymbolizer {
    /// The symbolizer of `object`.
    pub fn new(object: Arc<CodeObject>) -> Self {
        Self(Pair::new(object, |object| object.symbolizer()))
    }

    /// The code object.
    pub fn object(&self) -> &Arc<CodeObject> {
        self.0.borrow_owner()
    }

    /// Lends the symbolizer to `question`.
    pub fn ask<T>(&self, question: impl FnOnce(&Symbolizer<'_>) -> T) -> T {
        self.0.with_dependent(|_, symbolizer| question(symbolizer))
    }
}

impl fmt::Debug for OwnedSymbolizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OwnedSymbolizer").field(self.object()).finish()
    }
}
