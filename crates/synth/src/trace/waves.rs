//! What waves do: start, issue, stall, wait, jump, trap and end.

use wavesight_sqtt::{Category, Cycle, Generation, Place};

use super::Trace;
use crate::gfx9::{self, Status, kind};
use crate::rdna::{self, code, count};

/// gfx9 tells the steps of a context switch by a count above the 64 threads of a wave.
const GFX9_CONTEXT_STEP: u8 = 66;

impl Trace {
    /// A wave starts at the queue's program address.
    pub fn start(&mut self, place: Place) -> &mut Self {
        self.start_in_group(place, 0)
    }

    /// The same, with the number (0 to 7) that gfx9 gives the workgroup on its compute unit.
    pub fn start_in_group(&mut self, place: Place, group: u8) -> &mut Self {
        self.start_token(place, 64, count::LAUNCH, group)
    }

    fn start_token(&mut self, place: Place, gfx9: u8, count: u8, group: u8) -> &mut Self {
        let queue = self.queue;
        let gfx9 = gfx9::Token::WaveStart { place, queue, count: gfx9, group };
        self.put(gfx9, rdna::Token::WaveStart { place, queue, count })
    }

    /// A wave leaves its slot.
    pub fn end(&mut self, place: Place) -> &mut Self {
        self.put(gfx9::Token::WaveEnd(place), rdna::Token::WaveEnd(place))
    }

    /// A traced wave executes `s_endpgm`, which only gfx9 reports as an instruction, and ends.
    pub fn end_program(&mut self, place: Place) -> &mut Self {
        if self.is_gfx9() {
            self.issue(place, Category::Message);
        }
        self.end(place)
    }

    /// A traced wave issues an instruction, which takes [`Self::cycles`].
    #[track_caller]
    pub fn issue(&mut self, place: Place, category: Category) -> &mut Self {
        let (kind, code) = match category {
            Category::Valu if !self.is_gfx9() => {
                return self.put_rdna(rdna::Token::Valu { slot: place.slot });
            }
            Category::Immediate => return self.immediate(place),
            Category::Valu => (kind::VALU, code::VALU),
            Category::Smem => (kind::SMEM_READ, code::SMEM_READ),
            Category::Salu => (kind::SALU, code::SALU),
            Category::Vmem => (kind::VMEM_READ, code::BUFFER_READ),
            Category::Flat => (kind::FLAT_READ, code::FLAT),
            Category::Lds => (kind::LDS, code::LDS_READ),
            Category::Jump => (kind::JUMP, code::JUMP),
            Category::Next => (kind::NEXT, code::NEXT),
            Category::Message => (kind::MESSAGE, code::MESSAGE),
            Category::Context => (kind::TRAP, code::TRAP),
            Category::Bvh if !self.is_gfx9() => (0, code::BVH),
            _ => panic!("{} cannot issue {category:?}", self.generation),
        };
        self.issue_as(place, kind, code)
    }

    /// How long the trace says that an instruction written by [`Self::issue`] takes.
    pub fn cycles(&self, category: Category) -> Cycle {
        match category {
            _ if self.is_gfx9() => gfx9::TICK,
            Category::Flat if self.generation != Generation::Gfx10 => 4,
            Category::Bvh => 8,
            _ => 1,
        }
    }

    /// A traced wave issues a matrix instruction that holds the pipe for `cycles`.
    pub fn issue_matrix(&mut self, place: Place, cycles: Cycle) -> &mut Self {
        self.issue_as(place, kind::MATRIX, self.matrix_code(cycles).0)
    }

    /// How long the trace says that such an instruction takes. Before gfx12 it shows only the issue.
    pub fn matrix_cycles(&self, cycles: Cycle) -> Cycle {
        self.matrix_code(cycles).1
    }

    fn matrix_code(&self, cycles: Cycle) -> (u16, Cycle) {
        match (self.generation, cycles) {
            (Generation::Gfx12, ..=8) => (140, 8),
            (Generation::Gfx12, ..=16) => (141, 16),
            (Generation::Gfx12, ..=32) => (142, 32),
            (Generation::Gfx12, _) => (143, 64),
            (Generation::Mi400, ..=8) => (178, 8),
            (Generation::Mi400, _) => (177, 16),
            _ => (code::VALU, self.cycles(Category::Valu)),
        }
    }

    /// A traced wave issues an instruction of gfx9's type `kind`, or of the later `code`.
    pub fn issue_as(&mut self, place: Place, kind: u8, code: u16) -> &mut Self {
        if self.is_gfx9() {
            self.put_gfx9(gfx9::Token::issue(place.simd, place.slot, Status::Issued));
        }
        self.type_token(place, kind, code)
    }

    fn type_token(&mut self, Place { simd, slot, .. }: Place, kind: u8, code: u16) -> &mut Self {
        self.put(gfx9::Token::Inst { simd, slot, kind }, rdna::Token::Inst { slot, code })
    }

    /// A traced wave wants to issue, but its unit is busy. From gfx10 on only slots 0 to 15 can.
    pub fn stall(&mut self, Place { simd, slot, .. }: Place) -> &mut Self {
        match self.generation {
            Generation::Gfx9 => self.put_gfx9(gfx9::Token::issue(simd, slot, Status::Stalled)),
            Generation::Gfx10 | Generation::Gfx11 => {
                self.late_stalls |= 1 << slot;
                self
            }
            _ => self.put_rdna(rdna::Token::Ready { slots: 1 << slot }),
        }
    }

    /// A traced wave completes a wait or a no-op.
    pub fn immediate(&mut self, Place { simd, slot, .. }: Place) -> &mut Self {
        if self.is_gfx9() {
            self.put_gfx9(gfx9::Token::issue(simd, slot, Status::Immediate))
        } else {
            self.put_rdna(rdna::Token::Immediate { slot })
        }
    }

    /// A traced wave reaches `s_barrier`, or from gfx12 on completes `s_barrier_wait`.
    pub fn barrier(&mut self, place: Place) -> &mut Self {
        self.issue_as(place, kind::MESSAGE, code::BARRIER)
    }

    /// A traced wave issues an indirect jump. [`Self::new_pc`] tells where to.
    pub fn indirect_jump(&mut self, place: Place) -> &mut Self {
        self.issue_as(place, kind::WRITE_PC, code::INDIRECT_JUMP)
    }

    /// The GPU address at which a traced wave goes on.
    pub fn new_pc(&mut self, Place { simd, slot, .. }: Place, address: u64) -> &mut Self {
        self.put(gfx9::Token::InstPc { simd, slot, address }, rdna::Token::NewPc { slot, address })
    }

    /// A traced wave enters the trap handler.
    pub fn trap(&mut self, place: Place) -> &mut Self {
        self.issue(place, Category::Context)
    }

    /// A traced wave returns from the trap handler. [`Self::new_pc`] tells where to.
    pub fn resume(&mut self, place: Place) -> &mut Self {
        self.type_token(place, kind::WRITE_PC, code::TRAP_RETURN)
    }

    /// All waves are told to save their context.
    pub fn request_save(&mut self) -> &mut Self {
        let flags = rdna::Flags { save_context: true, ..Default::default() };
        self.put(gfx9::Token::Misc(gfx9::Misc::SaveContext), rdna::Token::Misc(flags))
    }

    /// A wave's context is saved.
    pub fn save(&mut self, place: Place) -> &mut Self {
        self.start_token(place, GFX9_CONTEXT_STEP, count::SAVE, 0)
    }

    /// A wave's context is restored. It runs again after [`Self::resume`].
    pub fn restore(&mut self, place: Place) -> &mut Self {
        self.start_token(place, GFX9_CONTEXT_STEP, count::RESTORE, 0)
    }

    /// A wave executes `s_ttracedata`.
    pub fn shader_data(&mut self, place: Place, value: u32) -> &mut Self {
        let data = rdna::Token::Data { place, value, privileged: false };
        self.put(gfx9::Token::ShaderData { place, value }, data)
    }
}
