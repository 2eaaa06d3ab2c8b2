//! The code objects that the traced process has loaded.

use std::collections::HashMap;

use super::map::AddressMap;
use crate::{CodeObjectId, EventKind, Pc};

/// A code object as its marker describes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Marker {
    pub id: u64,
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoadedObjects {
    /// Each object with the number of loads before it.
    by_id: HashMap<u64, (u64, Marker)>,
    loads: u64,
    current: AddressMap,
    /// Objects loaded before the trace began. Their markers can come after waves that run them.
    initial: AddressMap,
}

impl LoadedObjects {
    pub fn load(&mut self, marker: Marker, before_trace: bool) -> Option<EventKind> {
        let Marker { id, address, size } = marker;
        // Addresses in an object with id 0 would look like raw ones.
        if id == 0 || self.by_id.contains_key(&id) {
            return None;
        }
        self.by_id.insert(id, (self.loads, marker));
        self.loads += 1;
        let id = CodeObjectId(id);
        self.current.insert(id, address, size);
        if before_trace {
            self.initial.insert(id, address, size);
        }
        Some(EventKind::CodeObjectLoad { id, address, size })
    }

    pub fn unload(&mut self, id: u64) -> Option<EventKind> {
        let (_, marker) = self.by_id.remove(&id)?;
        let id = CodeObjectId(id);
        self.current.remove(id, marker.address);
        Some(EventKind::CodeObjectUnload { id })
    }

    /// The objects that are loaded, in order. One that another has displaced has no size any more.
    pub fn markers(&self) -> Vec<Marker> {
        let mut loads = Vec::from_iter(self.by_id.values().copied());
        loads.sort_by_key(|&(order, _)| order);
        let is_mapped = |marker: &Marker| self.translate(marker.address).code_object.0 == marker.id;
        let markers = loads.into_iter().map(|(_, marker)| marker);
        markers
            .map(|marker| if is_mapped(&marker) { marker } else { Marker { size: 0, ..marker } })
            .collect()
    }

    pub fn translate(&self, address: u64) -> Pc {
        self.current.translate(address)
    }

    /// Tries again to place a raw address in a code object, with the markers that have arrived
    /// since.
    pub fn attribute_late(&self, pc: &mut Pc) {
        if pc.code_object == CodeObjectId::NONE {
            *pc = self.initial.translate(pc.address);
        }
    }
}
