//! The registers that an instruction reads and writes.

use self::Results::*;
use super::access::{loads_to_lds, returns_old_value};
use super::opcodes::Action;
use super::pattern::matches;
use super::{Operation, RegisterSet, Space, split};

/// Which of an instruction's operands take its results. It reads the others.
#[derive(Clone, Copy)]
enum Results {
    /// It writes this many, from the first on.
    Writes(usize),
    /// It reads and writes this many, from the first on.
    Updates(usize),
    /// The operands do not say which registers it uses, as when `m0` is added to their numbers.
    Hidden,
}

/// A pattern of mnemonics, their results, and what they read and write without naming it.
type Row = (&'static str, Results, &'static str, &'static str);

#[rustfmt::skip]
const VECTOR: &[Row] = &[
    ("v_cmpx_*",                                         Writes(1),  "",       "exec"),
    ("v_{add,sub,subrev,addc,subb,subbrev,mad}_co_*",    Writes(2),  "",       ""),
    ("v_{div_scale,mad_u64_u32,mad_i64_i32}*",           Writes(2),  "",       ""),
    ("v_div_fmas_*",                                     Writes(1),  "vcc",    ""),
    ("v_dual_cndmask_*",                                 Writes(1),  "vcc_lo", ""),
    ("v_{,permlane16_,permlane32_}swap_*",               Updates(2), "",       ""),
    ("v_{,pk_,dual_}{fmac,mac}_*",                       Updates(1), "",       ""),
    ("v_{,dual_}dot{2,4,8}{c,acc}_*",                    Updates(1), "",       ""),
    ("v_{smfmac,swmmac,writelane,cvt_pkaccum}_*",        Updates(1), "",       ""),
    ("v_{fma,mad}_mix{lo,hi}_*",                         Updates(1), "",       ""),
    ("v_permlane{16,x16}_*",                             Updates(1), "",       ""),
    ("v_{mfma,wmma}_ld_scale*",                          Writes(0),  "",       ""),
    ("v_{movrel,swaprel}*",                              Hidden,     "m0",     ""),
    ("v_*",                                              Writes(1),  "",       ""),
];

#[rustfmt::skip]
const SCALAR: &[Row] = &[
    ("s_{cmp,bitcmp}*",                                  Writes(0),  "",       "scc"),
    ("s_{alloc_vgpr,barrier_signal_isfirst}",            Writes(0),  "",       "scc"),
    ("s_cbranch_scc*",                                   Writes(0),  "scc",    ""),
    ("s_cbranch_vcc*",                                   Writes(0),  "vcc",    ""),
    ("s_cbranch_exec*",                                  Writes(0),  "exec",   ""),
    ("s_cselect_*",                                      Writes(1),  "scc",    ""),
    ("s_cmov*",                                          Updates(1), "scc",    ""),
    ("s_{addc,subb,add_co_ci,sub_co_ci}_u32",            Writes(1),  "scc",    "scc"),
    ("s_addk_*",                                         Updates(1), "",       "scc"),
    ("s_{mulk,fmac,bitset0,bitset1}_*",                  Updates(1), "",       ""),
    ("s_{and,or,xor,nand,nor,xnor}{,n1,n2,_not0,_not1}_{save,wr}exec_*",
                                                         Writes(1),  "exec",   "exec scc"),
    ("s_{and,or,xor,nand,nor,xnor}*",                    Writes(1),  "",       "scc"),
    ("s_{add,sub,min,max,abs,absdiff}_{,co_}{i,u}32",    Writes(1),  "",       "scc"),
    ("s_{lshl,lshr,ashr,bfe,not,wqm,bcnt,quadmask}*",    Writes(1),  "",       "scc"),
    ("s_movrel*",                                        Hidden,     "m0",     ""),
    ("s_subvector_loop_*",                               Hidden,     "exec",   "exec"),
    ("s_set_gpr_idx_{on,idx,mode}",                      Writes(0),  "",       "m0"),
    ("s_{sendmsg,sendmsghalt,ttracedata}",               Writes(0),  "m0",     ""),
    ("s_{set,add_pc,rfe,branch,cbranch}*",               Writes(0),  "",       ""),
    ("s_{wait,sleep,barrier,wakeup}*",                   Writes(0),  "",       ""),
    ("s_*",                                              Writes(1),  "",       ""),
];

/// The memory instructions that differ from the others of their [`Operation`].
#[rustfmt::skip]
const MEMORY: &[Row] = &[
    ("ds_{read,load}_addtid_*",                          Writes(1),  "m0",     ""),
    ("ds_{write,store}_addtid_*",                        Writes(0),  "m0",     ""),
    ("{ds,lds}_{param,direct}_load",                     Writes(1),  "m0",     ""),
    ("ds_{append,consume,ordered_count}",                Writes(1),  "m0",     ""),
    ("{ds_gws,buffer_store_lds}_*",                      Writes(0),  "m0",     ""),
    ("{global,scratch}_load_block",                      Writes(1),  "m0",     ""),
    ("{global,scratch}_store_block",                     Writes(0),  "m0",     ""),
    ("cluster_load_async_*",                             Writes(0),  "m0",     ""),
    ("cluster_load_*",                                   Writes(1),  "m0",     ""),
    ("{global_load_async,tensor}_*",                     Writes(0),  "",       ""),
    ("{exp,export}",                                     Writes(0),  "",       ""),
];

/// The registers of one instruction. Where the text leaves doubt, a register is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// Those that it reads. The EXEC mask of an ordinary vector instruction does not count.
    pub reads: RegisterSet,
    /// Those that it writes.
    pub writes: RegisterSet,
}

impl Registers {
    /// The registers of the instruction that LLVM prints as `text`, on any GPU.
    ///
    /// ```
    /// let add = wavesight_isa::Registers::of("s_addc_u32 s1, s7, s6");
    /// assert_eq!(add.reads.to_string(), "s[6:7], scc");
    /// assert_eq!(add.writes.to_string(), "s1, scc");
    /// ```
    pub fn of(text: &str) -> Self {
        let text = text.split(';').flat_map(|text| text.split("//")).next().unwrap_or(text);
        let Some((first, second)) = text.split_once("::") else { return Self::of_one(text) };
        let (first, second) = (Self::of_one(first), Self::of_one(second));
        Self { reads: first.reads.union(&second.reads), writes: first.writes.union(&second.writes) }
    }

    fn of_one(text: &str) -> Self {
        let (mnemonic, operands) = split(text);
        let (_, results, mut reads, writes) = row(mnemonic, operands);
        // An export names its target before its first operand, with no comma.
        let is_export = matches("{exp,export}", mnemonic);
        let list = operand_list(if is_export { split(operands).1 } else { operands });
        if mnemonic.starts_with("v_dual_cndmask") && list.len() > 3 {
            reads = "";
        }
        let (written, read) = match results {
            // From gfx10 on it writes only the EXEC mask.
            _ if mnemonic.starts_with("v_cmpx") && list.len() < 3 => (0, 0),
            Writes(count) => (count, count),
            Updates(count) => (count, 0),
            Hidden => (0, list.len()),
        };
        // Lanes that DPP skips and bits that SDWA preserves keep their values.
        let keeps = mnemonic.ends_with("_dpp") || operands.contains("UNUSED_PRESERVE");
        let kept = list.first().filter(|_| keeps && !mnemonic.starts_with("v_cmp") && written > 0);
        let read = list.iter().skip(read).chain(kept).flat_map(|operand| names(operand));
        let written = list.iter().take(written).flat_map(|operand| names(operand));
        let writes = RegisterSet::named(written.chain(writes.split(' ')));
        // The operand holds two values, and the old one comes back in place of the first.
        let swaps = matches!(results, Updates(_)) && mnemonic.contains("cmpswap");
        Self {
            reads: RegisterSet::named(read.chain(reads.split(' '))),
            writes: if swaps { writes.first_half() } else { writes },
        }
    }
}

fn row(mnemonic: &str, operands: &str) -> Row {
    let find = |rows: &[Row]| rows.iter().find(|row| matches(row.0, mnemonic)).copied();
    let Action::Access(space, operation, _) = Action::of(mnemonic) else {
        return [VECTOR, SCALAR, MEMORY].into_iter().find_map(find).unwrap_or(("", Hidden, "", ""));
    };
    if let Some(row) = find(MEMORY) {
        return row;
    }
    let results = match operation {
        Operation::Load if loads_to_lds(mnemonic, operands) => return ("", Writes(0), "m0", ""),
        Operation::Load if mnemonic.contains("d16") && !mnemonic.contains("format") => Updates(1),
        Operation::Load | Operation::Other => Writes(1),
        Operation::Atomic if space == Space::Lds => Writes(mnemonic.contains("_rtn").into()),
        Operation::Atomic if !returns_old_value(operands) => Writes(0),
        Operation::Atomic if matches("{flat,global}_*", mnemonic) => Writes(1),
        Operation::Atomic => Updates(1),
        Operation::Store | Operation::Prefetch | Operation::CacheControl => Writes(0),
        Operation::Unknown => Hidden,
    };
    ("", results, "", "")
}

/// Splits `operands` at the commas that no bracket encloses.
fn operand_list(operands: &str) -> Vec<&str> {
    let mut depth = 0_isize;
    let ends_operand = |letter| {
        depth +=
            isize::from(matches!(letter, '[' | '(')) - isize::from(matches!(letter, ']' | ')'));
        letter == ',' && depth == 0
    };
    operands.split(ends_operand).map(str::trim).collect()
}

/// The words of `operand` that may name registers. An image's address can be a list of them.
fn names(operand: &str) -> impl Iterator<Item = &str> {
    operand.strip_prefix('[').unwrap_or(operand).split(',').map(|item| {
        // On MI400 a comment gives the full number of a register above v255.
        let item = item.split_once("/*").map_or(item, |(_, comment)| comment);
        // Later words are modifiers, of which `a16` looks like a register.
        let word = split(item).0.trim_matches(['-', '|', ')', ']', '*', '/']);
        let inner = ["neg(", "abs(", "sext("]
            .iter()
            .fold(word, |word, modifier| word.strip_prefix(modifier).unwrap_or(word));
        inner.trim_start_matches('|')
    })
}
