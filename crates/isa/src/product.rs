//! The table of products: the size, clock and memory of each card that is sold.

use crate::{Gpu, Target};

/// A card or a module. Of one with two dies that each appear as a GPU, it is one die.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Product {
    /// Its name without the brand, such as `MI300X` or `RX 7900 XTX`.
    pub name: &'static str,
    /// The model, such as `gfx942`.
    pub target: &'static str,
    /// Its compute units. From gfx10 on, a WGP has two.
    pub compute_units: u32,
    /// Its shader engines.
    pub engines: u32,
    /// The peak or boost clock that AMD states. A Radeon may run faster.
    pub megahertz: u32,
    /// The peak bandwidth of its memory in GB/s, if that is known and its own.
    pub gigabytes_per_second: Option<u32>,
    /// The size of the cache between L2 and the memory.
    pub last_level_mebibytes: u32,
    /// Whether it is only a part of the product of this name.
    pub is_partition: bool,
    pci_ids: &'static [u32],
}

/// A GPU as its driver describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Description {
    /// Its model, such as `gfx950`, if the description has that.
    pub target: Option<String>,
    /// Its PCI device id.
    pub pci_id: u32,
    /// Its active compute units.
    pub compute_units: u32,
    /// Its shader engines.
    pub engines: u32,
    /// Its top shader clock.
    pub megahertz: u32,
    /// The width of its memory bus in bits, and the top clock of that in MHz.
    pub memory_bus: Option<(u32, u32)>,
}

/// The most common product of each target comes first.
#[rustfmt::skip]
const PRODUCTS: &[Product] = &[
    // Compute units, engines, MHz, GB/s, MiB of last-level cache, and PCI ids.
    row("MI100",        "gfx908",  120,  8, 1502, 1229,   0, &[0x738C]),
    row("MI250X",       "gfx90a",  110,  8, 1700, 1638,   0, &[0x7408, 0x740C]),
    row("MI250",        "gfx90a",  104,  8, 1700, 1638,   0, &[0x740C]),
    row("MI210",        "gfx90a",  104,  8, 1700, 1638,   0, &[0x740F]),
    row("MI300X",       "gfx942",  304, 32, 2100, 5325, 256, &[0x74A1, 0x74B5, 0x74A9, 0x74BD]),
    row("MI325X",       "gfx942",  304, 32, 2100, 6000, 256, &[0x74A5, 0x74B9]),
    row("MI300A",       "gfx942",  228, 24, 2100, 5325, 256, &[0x74A0, 0x74B4]),
    row("MI308X",       "gfx942",   80, 16, 1420, 5325, 256, &[0x74A2, 0x74B6, 0x74A8, 0x74BC]),
    row("MI350X",       "gfx950",  256, 32, 2200, 8192, 256, &[0x75A0, 0x75B0]),
    row("MI355X",       "gfx950",  256, 32, 2400, 8192, 256, &[0x75A3, 0x75B3]),
    row("RX 6800 XT",   "gfx1030",  72,  4, 2250,  512, 128, &[0x73BF]),
    row("RX 6800",      "gfx1030",  60,  3, 2105,  512, 128, &[0x73BF]),
    row("RX 6900 XT",   "gfx1030",  80,  4, 2250,  512, 128, &[0x73BF]),
    row("RX 6950 XT",   "gfx1030",  80,  4, 2310,  576, 128, &[0x73A5]),
    row("RX 6700 XT",   "gfx1031",  40,  2, 2581,  384,  96, &[0x73DF]),
    row("RX 6600 XT",   "gfx1032",  32,  2, 2589,  256,  32, &[0x73FF]),
    row("RX 7900 XTX",  "gfx1100",  96,  6, 2500,  960,  96, &[0x744C]),
    row("RX 7900 XT",   "gfx1100",  84,  6, 2400,  800,  80, &[0x744C]),
    row("RX 7900 GRE",  "gfx1100",  80,  6, 2245,  576,  64, &[0x744C]),
    row("PRO W7900",    "gfx1100",  96,  6, 2495,  864,  96, &[0x7448]),
    row("RX 7800 XT",   "gfx1101",  60,  3, 2430,  624,  64, &[0x747E]),
    row("RX 7700 XT",   "gfx1101",  54,  3, 2544,  432,  48, &[0x747E]),
    row("RX 7600",      "gfx1102",  32,  2, 2655,  288,  32, &[0x7480]),
    row("890M",         "gfx1150",  16,  1, 2900,    0,   0, &[0x150E]),
    row("8060S",        "gfx1151",  40,  2, 2900,  256,  32, &[0x1586]),
    row("RX 9060 XT",   "gfx1200",  32,  2, 3130,  320,  32, &[0x7590]),
    row("RX 9070 XT",   "gfx1201",  64,  4, 2970,  640,  64, &[0x7550]),
    row("RX 9070",      "gfx1201",  56,  4, 2520,  640,  64, &[0x7550]),
    row("AI PRO R9700", "gfx1201",  64,  4, 2920,  640,  64, &[0x7551]),
];

#[expect(clippy::too_many_arguments, reason = "they are the columns of the table")]
const fn row(
    name: &'static str,
    target: &'static str,
    compute_units: u32,
    engines: u32,
    megahertz: u32,
    gigabytes_per_second: u32,
    last_level_mebibytes: u32,
    pci_ids: &'static [u32],
) -> Product {
    let gigabytes_per_second =
        if gigabytes_per_second > 0 { Some(gigabytes_per_second) } else { None };
    Product {
        name,
        target,
        compute_units,
        engines,
        megahertz,
        gigabytes_per_second,
        last_level_mebibytes,
        is_partition: false,
        pci_ids,
    }
}

impl Product {
    /// Every product, by target.
    pub fn all() -> &'static [Self] {
        PRODUCTS
    }

    /// The product called `name`. Case, spaces, dashes and the words AMD, Instinct, Radeon and RX
    /// make no difference.
    pub fn from_name(name: &str) -> Option<Self> {
        let plain = |name: &str| {
            let name = name.to_lowercase().replace(|it: char| it.is_whitespace() || it == '-', "");
            ["amd", "instinct", "radeon", "rx"].iter().fold(name, |name, it| name.replace(it, ""))
        };
        let name = plain(name);
        PRODUCTS.iter().copied().find(|product| plain(product.name) == name)
    }

    /// The GPU that `it` describes, unless its model is unknown or its figures are impossible.
    ///
    /// One that is not in the table is called by its target.
    pub fn described(it: &Description) -> Option<Self> {
        let named = it.target.as_deref().map(Target::from_name).transpose().ok()?;
        let mut with_id = PRODUCTS.iter().filter(|one| {
            one.pci_ids.contains(&it.pci_id) && named.is_none_or(|it| it.name() == one.target)
        });
        let whole = with_id.clone().find(|one| one.compute_units == it.compute_units);
        let target = named.map(|it| it.name()).or_else(|| Some(with_id.clone().next()?.target))?;
        // From gfx942 on, a GPU can be divided into several that share its memory.
        let divided = with_id.find(|one| {
            matches!(target, "gfx942" | "gfx950") && one.compute_units > it.compute_units
        });
        let unlisted = row(target, target, 0, 0, 0, 0, 0, &[]);
        let listed = *whole.or(divided).unwrap_or(&unlisted);
        let is_partition = whole.is_none() && divided.is_some();
        let of_bus = it.memory_bus.and_then(|bus| bus_gigabytes_per_second(target, bus));
        let is_possible = (1..=it.compute_units).contains(&it.engines)
            && it.compute_units <= 1 << 16
            && (100..=10_000).contains(&it.megahertz);
        is_possible.then_some(Self {
            compute_units: it.compute_units,
            engines: it.engines,
            megahertz: it.megahertz,
            gigabytes_per_second: of_bus.or(listed.gigabytes_per_second).filter(|_| !is_partition),
            is_partition,
            ..listed
        })
    }
}

/// Drivers give the memory's clock, and the transfers in each of its cycles depend on the model.
fn bus_gigabytes_per_second(target: &str, (bits, megahertz): (u32, u32)) -> Option<u32> {
    let transfers = match target {
        "gfx908" | "gfx90a" => 2,
        "gfx942" | "gfx950" => 4,
        "gfx1151" => 8,
        "gfx1030" | "gfx1031" | "gfx1032" | "gfx1100" | "gfx1101" | "gfx1102" | "gfx1200"
        | "gfx1201" => 16,
        _ => return None,
    };
    let rate = (f64::from(bits) / 8.0 * f64::from(megahertz) * f64::from(transfers) / 1e3).round();
    (1.0..1e6).contains(&rate).then_some(rate as u32)
}

impl Gpu {
    /// The products that it could be. The most common one of each target comes before the others.
    pub fn products(self) -> impl Iterator<Item = Product> {
        let could_be = move |it: &Product| self.models().any(|model| model.name() == it.target);
        PRODUCTS.iter().copied().filter(could_be)
    }
}
