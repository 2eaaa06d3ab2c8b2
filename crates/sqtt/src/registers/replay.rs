//! The writes that bring fresh registers to a given state.

use super::objects::Marker;
use super::userdata::{CODE_OBJECT, ENABLE_WORD, PACKET_REGISTER};
use super::{
    NUM_THREAD_X, PACKET_LOW, PROGRAM_LOW, QUEUES, Queue, RSRC1, RSRC2, RSRC3, Registers, Write,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Replayed {
    pub write: Write,
    /// Whether the register is a compute register, rather than user data.
    pub compute: bool,
}

fn halves(pair: u64) -> [u32; 2] {
    [pair as u32, (pair >> 32) as u32]
}

fn packet_header(kind: u32) -> u32 {
    u32::from(CODE_OBJECT) | kind << 8
}

/// The words of a marker before the packet that completes it.
const STAGING_WORDS: usize = 12;

/// The packets that announce an object as loaded before the trace.
fn marker_words(Marker { id, address, size }: Marker) -> impl Iterator<Item = u32> {
    const TYPES: [u32; 7] = [5, 6, 1, 4, 2, 3, 0];
    const LOADED_BEFORE: u32 = 2;
    let payloads = [id, size, address].into_iter().flat_map(halves).chain([LOADED_BEFORE]);
    let headers = TYPES.into_iter().map(packet_header);
    headers.zip(payloads).flat_map(|(header, payload)| [header, payload])
}

impl Registers {
    pub fn replay(&self) -> Vec<Replayed> {
        let mut writes = Vec::new();
        let mut push = |compute, queue, address, value| {
            writes.push(Replayed { write: Write { queue, address, value }, compute });
        };
        for (index, registers) in (0..).zip(&self.queues) {
            let queue = Queue { me: index / 4, pipe: index % 4 };
            for (low, pair) in [(PROGRAM_LOW, registers.program), (PACKET_LOW, registers.packet)] {
                for (address, value) in (low..).zip(halves(pair)).filter(|_| pair != 0) {
                    push(true, queue, address, value);
                }
            }
        }
        let resources = [RSRC1, RSRC2, RSRC3].into_iter().zip(self.resources);
        for (address, value) in (NUM_THREAD_X..).zip(self.workgroup_size).chain(resources) {
            push(true, Queue::default(), address, value);
        }
        if self.userdata.enabled {
            let loads = self.objects.markers();
            let mut replayed = [Marker::default(); QUEUES];
            replayed[0] = loads.last().copied().unwrap_or_default();
            let markers = loads.into_iter().flat_map(marker_words);
            for word in [ENABLE_WORD].into_iter().chain(markers) {
                push(false, Queue::default(), PACKET_REGISTER, word);
            }
            // One queue can launch a dispatch while another is in the middle of a marker.
            for (index, (staged, replayed)) in
                (0..).zip(self.userdata.staged.into_iter().zip(replayed))
            {
                let queue = Queue { me: index / 4, pipe: index % 4 };
                for word in marker_words(staged).take(STAGING_WORDS).filter(|_| staged != replayed)
                {
                    push(false, queue, PACKET_REGISTER, word);
                }
            }
            if let Some(kind) = self.userdata.awaited {
                push(false, Queue::default(), PACKET_REGISTER, packet_header(kind.into()));
            }
        }
        writes
    }
}
