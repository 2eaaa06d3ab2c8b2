//! A [`Scope`] whose choices are made, in the form in which a second pass tests for it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use wavesight_capture::DispatchKey;
use wavesight_sqtt::Cycle;

use crate::{Dispatch, LoopChoice, LoopId, RunModel, Scope, ScopeError, WaveChoice, WaveInfo};

/// An error names at most this many loops.
const LOOPS_NAMED: usize = 8;

/// What a scope takes of one run.
pub struct Filter<'a> {
    /// What the first pass found.
    pub model: &'a RunModel,
    /// The scope. Its choice of dispatches is the one that the first pass was made with.
    pub scope: &'a Scope,
    dispatches: BTreeMap<DispatchKey, DispatchFilter<'a>>,
}

/// What a scope takes of one dispatch.
pub struct DispatchFilter<'a> {
    /// The dispatch.
    pub dispatch: &'a Dispatch,
    /// The waves of which it may take anything, in the order of their numbers.
    pub waves: Vec<&'a WaveInfo>,
    /// The loop, with the wanted iterations of it.
    pub iterations: Option<(LoopId, RangeInclusive<u64>)>,
    /// The cycles.
    pub window: Range<Cycle>,
    /// For each engine, compute unit and SIMD, from the first begin of `waves` to their last end.
    simds: BTreeMap<(u32, u8, u8), Range<Cycle>>,
    /// Whether its figures cover the waves that those of the whole dispatch leave out.
    measures_all: bool,
}

impl<'a> Filter<'a> {
    /// Applies `scope` to each of `dispatches`, and leaves out those of which it holds nothing.
    ///
    /// It fails if that leaves none, with the reason for the one that has the most waves.
    pub fn new(
        model: &'a RunModel,
        scope: &'a Scope,
        dispatches: impl IntoIterator<Item = &'a Dispatch>,
    ) -> Result<Self, ScopeError> {
        let traced = BTreeSet::from_iter(model.traces.iter().map(|trace| trace.engine));
        if let Some(&engine) = scope.engines.iter().find(|engine| !traced.contains(engine)) {
            let waves = model.dispatches.iter().flat_map(|one| one.waves.all());
            let known = BTreeSet::from_iter(waves.map(|wave| wave.engine));
            return Err(match known.is_empty() {
                true => ScopeError::EngineNotTraced { engine, traced: Vec::from_iter(traced) },
                false => ScopeError::NoSuchEngine { engine, known: Vec::from_iter(known) },
            });
        }
        let (mut kept, mut error) = (BTreeMap::new(), ((0, 0, 0), ScopeError::NoInstructions));
        for dispatch in dispatches {
            let Dispatch { counts, launched_waves, .. } = dispatch;
            let waves = (counts.with_instructions(), counts.no_instructions, *launched_waves);
            match DispatchFilter::new(dispatch, scope) {
                Ok(filter) => drop(kept.insert(dispatch.key, filter)),
                Err(cause) if waves > error.0 => error = (waves, cause),
                Err(_) => {}
            }
        }
        if kept.is_empty() && !scope.takes_whole_dispatches() {
            return Err(error.1);
        }
        Ok(Self { model, scope, dispatches: kept })
    }

    /// The dispatches of which it takes anything, in the order of launch.
    pub fn dispatches(&self) -> impl Iterator<Item = &DispatchFilter<'a>> {
        self.dispatches.values()
    }

    /// What it takes of the dispatch `key`, if anything.
    pub fn get(&self, key: DispatchKey) -> Option<&DispatchFilter<'a>> {
        self.dispatches.get(&key)
    }

    /// Whether no wave of its dispatches has instructions, by choice or since none ran on the traced
    /// unit. Limits that leave no execution then still leave waves and shader data.
    pub fn is_without_detail(&self) -> bool {
        self.dispatches().all(|one| one.dispatch.counts.with_instructions() == 0)
            && self.dispatches().any(|one| !one.dispatch.spans.is_empty())
    }

    pub(crate) fn takes_every_dispatch(&self) -> bool {
        self.dispatches.len() == self.model.dispatches.len()
    }

    /// Whether the trace of `engine` holds any of it.
    pub fn takes_engine(&self, engine: u32) -> bool {
        self.scope.takes_engine(engine)
            && (!self.scope.needs_traced_waves() || self.span_on(engine).is_some())
    }

    /// From the first begin to the last end of the traced waves that it takes on `engine`.
    pub fn span_on(&self, engine: u32) -> Option<Range<Cycle>> {
        let simds = self
            .dispatches()
            .flat_map(|one| one.simds.range((engine, 0, 0)..=(engine, u8::MAX, u8::MAX)));
        simds.map(|(_, span)| span.clone()).reduce(hull)
    }

    /// From the first wave of its dispatches on `engine`, on any compute unit, to their last.
    pub fn dispatch_span_on(&self, engine: u32) -> Option<Range<Cycle>> {
        self.dispatches().filter_map(|one| one.dispatch.spans.get(&engine).cloned()).reduce(hull)
    }

    /// The error for limits that turn out to leave no execution.
    pub fn empty(&self) -> ScopeError {
        let largest = self.dispatches().max_by_key(|one| one.dispatch.counts.with_instructions());
        largest.map_or(ScopeError::NoInstructions, |one| {
            why_empty(one.dispatch, self.scope, &one.waves)
        })
    }
}

impl<'a> DispatchFilter<'a> {
    fn new(dispatch: &'a Dispatch, scope: &Scope) -> Result<Self, ScopeError> {
        let (all, window) = (dispatch.waves.all(), scope.window());
        if all.is_empty() && scope.needs_traced_waves() {
            return Err(why_empty(dispatch, scope, &[]));
        }
        let iterations = scope.iterations.clone().unwrap_or(0..=u64::MAX);
        let chosen_loop =
            scope.chosen_loop().map(|choice| find_loop(dispatch, choice)).transpose()?;
        if let Some(most) = chosen_loop.map(|id| *dispatch.loop_times.loops[id].iterations.end())
            && most < *iterations.start()
        {
            return Err(ScopeError::NoSuchIteration { number: *iterations.start(), most });
        }
        let touches = |engine: u32, span: &Range<Cycle>| {
            scope.takes_engine(engine)
                && (scope.cycles.is_none() || (span.start < window.end && window.start < span.end))
        };
        let is_within = |wave: &&WaveInfo| touches(wave.engine, &wave.span());
        let mut waves = if scope.waves.is_empty() { all.iter().collect() } else { Vec::new() };
        for choice in &scope.waves {
            if let WaveChoice::Numbers(numbers) = choice {
                let (number, count) = (*numbers.start(), all.len() as u64);
                dispatch
                    .waves
                    .get(number)
                    .ok_or(ScopeError::NoSuchWave { number, waves: count })?;
                waves.extend(
                    &all[number as usize - 1..count.min(*numbers.end()).max(number) as usize],
                );
                continue;
            }
            let mut ranked = Vec::from_iter(dispatch.waves.measured().iter().filter(is_within));
            ranked.sort_by_key(|wave| wave.life());
            let rank = if *choice == WaveChoice::Median {
                ranked.len() / 2
            } else {
                ranked.len().saturating_sub(1)
            };
            waves.push(ranked.get(rank).ok_or_else(|| why_empty(dispatch, scope, &[]))?);
        }
        let ran_there = dispatch.spans.iter().any(|(&engine, span)| touches(engine, span));
        if !waves.iter().any(is_within)
            && (scope.needs_traced_waves() || !(ran_there || scope.takes_whole_dispatches()))
        {
            return Err(why_empty(dispatch, scope, &waves));
        }
        waves.retain(is_within);
        waves.sort_unstable_by_key(|wave| wave.number);
        waves.dedup_by_key(|wave| wave.number);
        let mut simds = BTreeMap::new();
        for wave in &waves {
            let span =
                simds.entry((wave.engine, wave.place.cu, wave.place.simd)).or_insert(wave.span());
            *span = hull(span.clone(), wave.span());
        }
        let iterations = chosen_loop.map(|chosen| (chosen, iterations));
        let is_left_out = |wave: &&WaveInfo| !dispatch.waves.is_measured(wave);
        let measures_all = waves.iter().any(is_left_out)
            && (!scope.waves.is_empty() || waves.iter().all(is_left_out));
        Ok(Self { dispatch, waves, iterations, window, simds, measures_all })
    }

    /// Whether it may take anything of the wave with this number.
    pub fn takes_wave(&self, number: u64) -> bool {
        self.waves.binary_search_by_key(&number, |wave| wave.number).is_ok()
    }

    /// Whether its figures can cover `wave`. They cover the measured waves, and the others too if
    /// those are named or it takes no measured one.
    pub(crate) fn measures(&self, wave: &WaveInfo) -> bool {
        self.measures_all || self.dispatch.waves.is_measured(wave)
    }

    /// Whether `wave` may use the pipes of a SIMD while a wave that it takes is there.
    pub(crate) fn is_beside(&self, wave: &WaveInfo) -> bool {
        let span = self.simds.get(&(wave.engine, wave.place.cu, wave.place.simd));
        span.is_some_and(|span| {
            wave.begin < span.end.min(self.window.end)
                && span.start.max(self.window.start) < wave.end
        })
    }

    /// Whether it takes each of its waves from begin to end.
    pub(crate) fn takes_whole_waves(&self) -> bool {
        self.iterations.is_none() && self.window == (Cycle::MIN..Cycle::MAX)
    }
}

fn find_loop(dispatch: &Dispatch, choice: LoopChoice) -> Result<LoopId, ScopeError> {
    let program = &dispatch.program;
    let headers = || program.loops().iter().map(|one| one.header.place.address);
    match choice {
        _ if program.rows().is_empty() => Err(ScopeError::NoCode),
        _ if program.loops().is_empty() => Err(ScopeError::NoLoops),
        LoopChoice::Main => Ok(0),
        LoopChoice::Header(header) => headers().position(|one| one == header).ok_or_else(|| {
            ScopeError::NoSuchLoop { header, known: headers().take(LOOPS_NAMED).collect() }
        }),
    }
}

/// Why `scope` holds no execution of `dispatch`, of which it has chosen these `waves`, if any.
fn why_empty(dispatch: &Dispatch, scope: &Scope, waves: &[&WaveInfo]) -> ScopeError {
    let all = dispatch.waves.all();
    let known = BTreeSet::from_iter(all.iter().map(|wave| wave.engine));
    let waves = if waves.is_empty() { Vec::from_iter(all) } else { waves.to_vec() };
    // Each engine has its own clock, so the cycles of the others are no help.
    let taken = waves.iter().filter(|wave| scope.takes_engine(wave.engine)).map(|wave| wave.span());
    let span = taken.reduce(hull).or_else(|| waves.iter().map(|wave| wave.span()).reduce(hull));
    match (span, scope.engines.first()) {
        (None, _) if dispatch.counts.unread > 0 => ScopeError::NoWaveFiles,
        (None, first) if !scope.needs_traced_waves() => {
            let taken = dispatch.spans.iter().filter(|(engine, _)| scope.takes_engine(**engine));
            match (taken.map(|(_, span)| span.clone()).reduce(hull), first) {
                (Some(span), _) => ScopeError::NoWaves { begin: span.start, end: span.end },
                (None, Some(&engine)) if !dispatch.spans.is_empty() => ScopeError::IdleEngine {
                    engine,
                    busy: dispatch.spans.keys().copied().collect(),
                },
                (None, _) => ScopeError::NoInstructions,
            }
        }
        (None, _) => ScopeError::NoInstructions,
        (_, Some(&engine)) if !known.iter().any(|&one| scope.takes_engine(one)) => {
            ScopeError::NoSuchEngine { engine, known: known.into_iter().collect() }
        }
        (Some(span), _) => ScopeError::Empty { begin: span.start, end: span.end },
    }
}

/// The least span that holds both.
pub fn hull(one: Range<Cycle>, other: Range<Cycle>) -> Range<Cycle> {
    one.start.min(other.start)..one.end.max(other.end)
}
