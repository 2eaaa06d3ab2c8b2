//! The table of what each opcode does. The first row that a mnemonic fits decides.

use super::Operation::{Atomic, CacheControl, Load, Other, Prefetch, Store, Unknown};
use super::Space::{Flat, Global, Lds, Scalar, Scratch};
use super::pattern::matches;
use super::wait_counters::Counting::{self, *};
use super::{Control, Operation, Space, WaitCounter};

/// What the opcodes of one row do.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Nothing,
    Control(Control),
    /// The mnemonic and the operands say for which counters.
    Wait,
    /// It raises a counter without reaching memory.
    Signal(Counting),
    Access(Space, Operation, Counting),
    Matrix,
    /// This many operations in each lane.
    Arithmetic(u32),
}

use Action::{Access, Arithmetic, Matrix, Nothing, Signal, Wait};

#[rustfmt::skip]
const VECTOR_ARITHMETIC: &[(&str, Action)] = &[
    ("v_{mfma,wmma}_ld_scale*",                                  Nothing),
    ("v_{mfma,smfmac,wmma,swmmac}_*",                            Matrix),
    ("v_{,dual_}{add,sub,subrev,mul}_{,legacy_,dx9_zero_}f*",    Arithmetic(1)),
    ("v_{,dual_}{fma,mad}{,c,ak,mk}_{,legacy_,dx9_zero_}f*",     Arithmetic(2)),
    ("v_{mac_,mac_legacy_}f*",                                   Arithmetic(2)),
    ("v_{fma,mad}_mix*",                                         Arithmetic(2)),
    ("v_pk_{add,mul}_{f,bf}*",                                   Arithmetic(2)),
    ("v_pk_{fma,fmac}_*",                                        Arithmetic(4)),
    ("v_{,dual_}dot2*",                                          Arithmetic(4)),
    ("v_dot4*",                                                  Arithmetic(8)),
    ("v_dot8*",                                                  Arithmetic(16)),
    ("v_{exp,log,rcp,rsq,sqrt,sin,cos,tanh}_*",                  Arithmetic(1)),
];

#[rustfmt::skip]
const SCALAR: &[(&str, Action)] = &[
    ("s_wait_xcnt",                                  Action::Control(Control::TranslationWait)),
    ("s_wait*",                                      Wait),
    ("s_{sleep,monitor_sleep}*",                     Action::Control(Control::Sleep)),
    ("s_nop",                                        Action::Control(Control::Nop)),
    ("s_{branch,cbranch}*",                          Action::Control(Control::Branch)),
    ("s_{swappc,swap_pc,call}_*",                    Action::Control(Control::Call)),
    ("s_{setpc,set_pc,add_pc}_*",                    Action::Control(Control::Indirect)),
    ("s_barrier_signal*",                            Action::Control(Control::BarrierSignal)),
    ("s_barrier{,_wait}",                            Action::Control(Control::Barrier)),
    ("s_endpgm*",                                    Action::Control(Control::End)),
    ("s_sendmsg_rtn*",                               Signal(MessageAndReply)),
    ("s_sendmsg*",                                   Signal(Message)),
    ("s_get_barrier_state",                          Signal(ScalarMemory)),
    ("s_{,buffer_}prefetch*",                        Access(Scalar, Prefetch, Uncounted)),
    ("s_{,buffer_,scratch_}load_*",                  Access(Scalar, Load, ScalarMemory)),
    ("s_{,buffer_,scratch_}store_*",                 Access(Scalar, Store, ScalarMemory)),
    ("s_{,buffer_}atomic_*",                         Access(Scalar, Atomic, ScalarMemory)),
    ("s_{dcache_,gl1_inv,atc_probe}*",               Access(Scalar, CacheControl, ScalarMemory)),
    ("s_{memtime,memrealtime}",                      Access(Scalar, Other, ScalarMemory)),
    ("s_get_waveid_in_workgroup",                    Access(Scalar, Other, ScalarMemory)),
];

const ON_LDS: Counting = On(WaitCounter::Lds);
const ON_ASYNC: Counting = On(WaitCounter::Async);
const ON_TENSOR: Counting = On(WaitCounter::Tensor);

#[rustfmt::skip]
const MEMORY: &[(&str, Action)] = &[
    ("{ds,lds}_{param,direct}_load",                 Access(Lds, Load, On(WaitCounter::Export))),
    ("ds_atomic_async_barrier_arrive_b64",           Access(Lds, Atomic, ON_ASYNC)),
    ("ds_{read,load}*",                              Access(Lds, Load, ON_LDS)),
    ("ds_{write,store_}*",                           Access(Lds, Store, ON_LDS)),
    ("ds_{add,sub,rsub,inc,dec,min,max,pk_add}_*",   Access(Lds, Atomic, ON_LDS)),
    ("ds_{and,or,xor,mskor,wrap,atomic}_*",          Access(Lds, Atomic, ON_LDS)),
    ("ds_{cmpst,cond,wrxchg,storexchg}*",            Access(Lds, Atomic, ON_LDS)),
    ("ds_{swizzle,permute,bpermute,bvh,gws}_*",      Access(Lds, Other, ON_LDS)),
    ("ds_{append,consume,ordered_count,nop}",        Access(Lds, Other, ON_LDS)),
    ("ds_*",                                         Access(Lds, Unknown, ON_LDS)),

    ("{global,cluster}_load_async_*",                Access(Global, Load, ON_ASYNC)),
    ("global_store_async_*",                         Access(Global, Store, ON_ASYNC)),
    ("tensor_load_*",                                Access(Global, Load, ON_TENSOR)),
    ("tensor_store_*",                               Access(Global, Store, ON_TENSOR)),
    ("tensor_{save,stop}",                           Access(Global, Other, ON_TENSOR)),
    ("image_{sample,gather,msaa_load,get_lod}*",     Access(Global, Load, Sampler)),
    ("image_bvh*",                                   Access(Global, Load, RayTracing)),
    ("image_get_resinfo",                            Access(Global, Other, VectorMemory)),
    ("global_prefetch_*",                            Access(Global, Prefetch, Uncounted)),
    ("global_wb{,inv}",                              Access(Global, CacheControl, On(WaitCounter::Store))),
    ("global_inv",                                   Access(Global, CacheControl, VectorMemory)),
    ("buffer_{inv,wb,gl0_inv,gl1_inv}*",             Access(Global, CacheControl, VectorMemory)),
    ("{global,cluster,buffer,tbuffer,image}_load*",  Access(Global, Load, VectorMemory)),
    ("{global,buffer,tbuffer,image}_store*",         Access(Global, Store, VectorMemory)),
    ("{global,buffer,image}_atomic_*",               Access(Global, Atomic, VectorMemory)),
    ("{global,buffer,tbuffer,image}_*",              Access(Global, Unknown, VectorMemory)),

    ("scratch_load_*",                               Access(Scratch, Load, VectorMemory)),
    ("scratch_store_*",                              Access(Scratch, Store, VectorMemory)),
    ("scratch_*",                                    Access(Scratch, Unknown, VectorMemory)),

    ("flat_prefetch_*",                              Access(Flat, Prefetch, Uncounted)),
    ("flat_load_*",                                  Access(Flat, Load, VectorMemory)),
    ("flat_store_*",                                 Access(Flat, Store, VectorMemory)),
    ("flat_atomic_*",                                Access(Flat, Atomic, VectorMemory)),
    ("flat_*",                                       Access(Flat, Unknown, VectorMemory)),

    ("{exp,export}",                                 Signal(On(WaitCounter::Export))),
];

impl Action {
    pub fn of(mnemonic: &str) -> Self {
        let rows = match mnemonic.as_bytes() {
            [b'v', b'_', ..] => VECTOR_ARITHMETIC,
            [b's', b'_', ..] => SCALAR,
            _ => MEMORY,
        };
        rows.iter().find(|(pattern, _)| matches(pattern, mnemonic)).map_or(Nothing, |row| row.1)
    }
}
