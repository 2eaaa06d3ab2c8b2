//! Candidates for a piece that has no choices in it, guessed from one example of its text.

use wavesight_isa::generator_support::{Bank, Field, Modifier, Number, Operand, Style, Type};

const TYPES: [Type; 13] = [
    Type::B32,
    Type::F16,
    Type::I16,
    Type::Bf16,
    Type::PackedF16,
    Type::PackedBf16,
    Type::I64,
    Type::F64,
    Type::SplatF16,
    Type::PackedBits,
    Type::SharedB32,
    Type::PaddedF16,
    Type::NamedI16,
];
const BANKS: [Bank; 5] =
    [Bank::Vector, Bank::Accumulator, Bank::Halves, Bank::LowHalf, Bank::HighHalf];

/// Scale and offset: a source code, a vector register, an aligned scalar tuple, or the second
/// destination of a dual instruction, whose low bit is implied.
const SCALINGS: [(u16, u16); 6] = [(1, 0), (1, 256), (2, 0), (4, 0), (2, 256), (2, 257)];

const STYLES: [Style; 17] = [
    Style::Decimal,
    Style::Signed,
    Style::Hex,
    Style::SignedHex,
    Style::Small,
    Style::Constant(Type::B32),
    Style::WideConstant,
    Style::Lanes,
    Style::Swizzle,
    Style::WaitCounts,
    Style::Dependencies { has_hold_count: true },
    Style::Dependencies { has_hold_count: false },
    Style::Delay,
    Style::BitRange,
    Style::RawMessage,
    Style::IndexMode,
    Style::Version,
];

/// The separator that starts `text`, with the bracket of a list.
fn separator(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([',', ' ', '[']).len()]
}

pub fn operands<'a>(text: &'a str, fields: &'a [Field]) -> impl Iterator<Item = Operand> + 'a {
    let lead = separator(text);
    let modifiers = [
        ("-|", Modifier::NegAbs),
        ("|", Modifier::Abs),
        ("sext(", Modifier::Sext),
        ("-", Modifier::Neg),
    ];
    let modifier = modifiers.into_iter().find(|(start, _)| text[lead.len()..].starts_with(start));
    let modifier = modifier.map_or(Modifier::None, |(_, modifier)| modifier);
    let dwords = tuple_length(&text[lead.len()..]).unwrap_or(1);
    let places = fields.iter().flat_map(|&field| SCALINGS.map(|scaling| (field, scaling)));
    places.flat_map(move |(field, (scale, offset))| {
        let types = if offset == 0 && field.width >= 8 { &TYPES[..] } else { &TYPES[..1] };
        BANKS.into_iter().flat_map(move |bank| {
            types.iter().map(move |&constants| Operand {
                lead: lead.into(),
                field,
                scale,
                offset,
                dwords,
                bank,
                constants,
                modifier,
            })
        })
    })
}

/// The number of registers in text such as `v[4:7]`.
fn tuple_length(text: &str) -> Option<u16> {
    let (first, last) = text.split_once('[')?.1.split_once(']')?.0.split_once(':')?;
    Some(last.parse::<u16>().ok()?.checked_sub(first.parse().ok()?)? + 1)
}

pub fn numbers(text: &str, field: Field) -> impl Iterator<Item = Number> {
    let label = text.find(':').map(|colon| &text[..=colon]);
    let register_name = text.contains("hwreg(").then(|| {
        let start = text.find('(').unwrap_or(0);
        &text[..text[start..].find([',', ')']).map_or(text.len(), |end| start + end)]
    });
    let leads = [Some(separator(text)), label, register_name].into_iter().flatten();
    leads.flat_map(move |lead| {
        STYLES.into_iter().flat_map(move |style| {
            [false, true].map(|hide_zero| Number { lead: lead.into(), field, style, hide_zero })
        })
    })
}
