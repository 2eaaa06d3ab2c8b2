//! Writes the tokens of gfx10, gfx11, gfx12 and MI400.
//!
//! ```
//! use wavesight_sqtt::Generation;
//! use wavesight_synth::rdna::{Encoder, Header, Token};
//!
//! let mut encoder = Encoder::new(Generation::Gfx11, Header::default());
//! encoder.at(2).put(Token::Valu { slot: 1 });
//! assert_eq!(encoder.unpadded()[8..], [0x93, 0x00]);
//! ```

mod layout;
mod token;

pub use token::{Flags, Header, Token, code, count};
use wavesight_sqtt::{Cycle, Generation};

/// Enough to keep every token out of the last 16 bytes, which are decoded by other rules.
const PADDING_BYTES: usize = 24;

/// Appends tokens to a trace. It panics on a token or value that the generation cannot hold.
#[derive(Clone, Debug)]
pub struct Encoder {
    pub(crate) generation: Generation,
    pub(crate) bytes: Vec<u8>,
    /// Whether the upper half of the last byte is still free.
    pub(crate) half_byte: bool,
    /// The time that a decoder has reached after the bytes so far.
    clock: Cycle,
    now: Cycle,
    /// MI400: the slots that a one-byte VALU token can name, the latest first.
    recent_slots: Vec<u8>,
    after_long_start: bool,
}

impl Encoder {
    /// A trace that holds only its header.
    pub fn new(generation: Generation, header: Header) -> Self {
        assert_ne!(generation, Generation::Gfx9, "gfx9 has an encoder of its own");
        let mut encoder = Self {
            generation,
            bytes: Vec::new(),
            half_byte: false,
            clock: 0,
            now: 0,
            recent_slots: Vec::new(),
            after_long_start: false,
        };
        encoder.raw(0, Token::Header(header));
        encoder
    }

    /// Sets the clock for the next tokens. On gfx10 and gfx11 `Ready` is about the cycle before.
    #[track_caller]
    pub fn at(&mut self, time: Cycle) -> &mut Self {
        assert!(time >= self.now, "cannot go back from {} to {time}", self.now);
        self.now = time;
        self
    }

    /// Appends `token` at the present time, after as many time tokens as that takes.
    ///
    /// On MI400 a `Valu` that has no one-byte form becomes an `Inst`.
    pub fn put(&mut self, token: Token) -> &mut Self {
        if self.after_long_start {
            // A decoder would take a token that starts with a 1 bit for part of the long start.
            self.raw(0, Token::Ready { slots: 0 });
        }
        let token = match token {
            Token::Valu { slot } if self.generation == Generation::Mi400 => self.mi400_valu(slot),
            token => token,
        };
        let deltas = layout::of(self.generation, token).deltas();
        while self.now - self.clock > *deltas.end() {
            self.pass_time(self.now - self.clock - deltas.start());
        }
        self.raw(self.now - self.clock, token)
    }

    /// Appends exactly `token`, which itself adds `cycles` to the clock.
    pub fn raw(&mut self, cycles: Cycle, token: Token) -> &mut Self {
        let layout = layout::of(self.generation, token);
        let word = layout.with_delta(cycles).0;
        for nibble in (0..layout.bits).step_by(4).map(|bit| (word >> bit) as u8 & 0xf) {
            match self.bytes.last_mut() {
                Some(last) if self.half_byte => *last |= nibble << 4,
                _ => self.bytes.push(nibble),
            }
            self.half_byte ^= true;
        }
        self.clock += cycles;
        self.now = self.now.max(self.clock);
        self.follow(token);
        self
    }

    /// The trace, with zero padding behind it as in a buffer that did not fill up.
    pub fn finish(&self) -> Vec<u8> {
        [&self.bytes[..], &[0; PADDING_BYTES]].concat()
    }

    /// The trace up to the end of its last token.
    pub fn unpadded(&self) -> Vec<u8> {
        self.bytes.clone()
    }

    fn mi400_valu(&self, slot: u8) -> Token {
        match self.recent_slots.iter().position(|&recent| recent == slot) {
            Some(position) if self.now > self.clock => {
                Token::RecentValu { position: position as u8 }
            }
            _ => Token::Inst { slot, code: code::VALU },
        }
    }

    /// Appends one time token that covers as much of `gap` as it can.
    fn pass_time(&mut self, gap: Cycle) {
        const LONGEST_ON_GFX11: Cycle = (1 << 36) - 1;
        match (self.generation == Generation::Mi400, gap) {
            (true, 1..=16) | (false, 4..=57) => self.raw(gap.min(19), Token::Time),
            (true, ..=765) => self.raw(gap.min(255), Token::MediumTime),
            _ => self.raw(gap.min(LONGEST_ON_GFX11), Token::LongTime),
        };
    }

    /// Keeps up with the state that a decoder derives from `token`.
    fn follow(&mut self, token: Token) {
        let long_start = matches!(token, Token::WaveStartLong { .. });
        if token != Token::Nop {
            self.after_long_start = long_start && self.generation >= Generation::Gfx12;
        }
        let promoted = match token {
            Token::Inst { slot, code } if matches!(code & 0xff, 10..=14) => slot,
            Token::RecentValu { position } => self.recent_slots[usize::from(position)],
            _ => return,
        };
        self.recent_slots.retain(|&slot| slot != promoted);
        self.recent_slots.insert(0, promoted);
        self.recent_slots.truncate(5);
    }
}
