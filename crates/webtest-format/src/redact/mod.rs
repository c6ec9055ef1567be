//! Replacing credentials with stand-ins.

use crate::{Archive, ArchiveError};

impl Archive {
    /// Replaces credentials with stand-ins, and returns how many there were. `entropy` must be random.
    pub fn redact(&mut self, entropy: [u8; 32]) -> Result<u32, ArchiveError> {
        let mut count = 0;
        for (name, value) in self.test.exchanges.iter_mut().flat_map(|it| &mut it.request.headers.0) {
            if name.eq_ignore_ascii_case("authorization") {
                *value = hex::encode(entropy).chars().cycle().take(value.len()).collect();
                count += 1;
            }
        }
        self.test.secrets_replaced = Some(count);
        Ok(count)
    }
}
