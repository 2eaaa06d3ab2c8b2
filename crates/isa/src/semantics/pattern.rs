//! The patterns by which the tables name mnemonics.

/// Whether `mnemonic` fits `pattern`, in which `{a,b}` stands for either spelling and a final `*`
/// for any ending.
pub(super) fn matches(pattern: &str, mnemonic: &str) -> bool {
    let same = pattern.bytes().zip(mnemonic.bytes());
    let same = same.take_while(|&(ours, theirs)| ours == theirs && ours != b'{').count();
    // Patterns are ASCII, so both strings have a character boundary there.
    let (pattern, mnemonic) = (&pattern[same..], &mnemonic[same..]);
    match pattern.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((choices, tail)) => {
            let mut endings = choices.split(',').filter_map(|one| mnemonic.strip_prefix(one));
            endings.any(|ending| matches(tail, ending))
        }
        None => pattern == "*" || (pattern.is_empty() && mnemonic.is_empty()),
    }
}
