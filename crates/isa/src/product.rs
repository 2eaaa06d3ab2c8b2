//! The table of products: the size and the clock of each card that is sold.

use crate::Gpu;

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
}

/// The most common product of each target comes first.
#[rustfmt::skip]
const PRODUCTS: &[Product] = &[
    //                             CUs engines MHz
    row("MI100",        "gfx908",  120,  8, 1502),
    row("MI250X",       "gfx90a",  110,  8, 1700),
    row("MI250",        "gfx90a",  104,  8, 1700),
    row("MI210",        "gfx90a",  104,  8, 1700),
    row("MI300X",       "gfx942",  304, 32, 2100),
    row("MI325X",       "gfx942",  304, 32, 2100),
    row("MI300A",       "gfx942",  228, 24, 2100),
    row("MI308X",       "gfx942",   80, 16, 1420),
    row("MI350X",       "gfx950",  256, 32, 2200),
    row("MI355X",       "gfx950",  256, 32, 2400),
    row("RX 6800 XT",   "gfx1030",  72,  4, 2250),
    row("RX 6800",      "gfx1030",  60,  3, 2105),
    row("RX 6900 XT",   "gfx1030",  80,  4, 2250),
    row("RX 6950 XT",   "gfx1030",  80,  4, 2310),
    row("RX 6700 XT",   "gfx1031",  40,  2, 2581),
    row("RX 6600 XT",   "gfx1032",  32,  2, 2589),
    row("RX 7900 XTX",  "gfx1100",  96,  6, 2500),
    row("RX 7900 XT",   "gfx1100",  84,  6, 2400),
    row("RX 7900 GRE",  "gfx1100",  80,  6, 2245),
    row("PRO W7900",    "gfx1100",  96,  6, 2495),
    row("RX 7800 XT",   "gfx1101",  60,  3, 2430),
    row("RX 7700 XT",   "gfx1101",  54,  3, 2544),
    row("RX 7600",      "gfx1102",  32,  2, 2655),
    row("890M",         "gfx1150",  16,  1, 2900),
    row("8060S",        "gfx1151",  40,  2, 2900),
    row("RX 9060 XT",   "gfx1200",  32,  2, 3130),
    row("RX 9070 XT",   "gfx1201",  64,  4, 2970),
    row("RX 9070",      "gfx1201",  56,  4, 2520),
    row("AI PRO R9700", "gfx1201",  64,  4, 2920),
];

const fn row(
    name: &'static str,
    target: &'static str,
    compute_units: u32,
    engines: u32,
    megahertz: u32,
) -> Product {
    Product { name, target, compute_units, engines, megahertz }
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
}

impl Gpu {
    /// The products that it could be. The most common one of each target comes before the others.
    pub fn products(self) -> impl Iterator<Item = Product> {
        let could_be = move |it: &Product| self.models().any(|model| model.name() == it.target);
        PRODUCTS.iter().copied().filter(could_be)
    }
}
