//! Replacing credentials with stand-ins. `docs/secrets.md` says what counts as one.

mod find;
mod hashes;
mod judge;
mod scrub;
mod skeleton;
mod stand_in;

use std::{
    collections::{BTreeSet, HashMap, HashSet, hash_map::Entry},
    io, mem,
};

use serde_json::Value;

use self::{
    find::Secret,
    hashes::StaleHashes,
    scrub::{Scrubber, Setting},
};
use crate::{Action, Archive, ArchiveError, Digest, Kind, Test};

/// How long a chain of files may be in which each holds the hash of the next.
const MAX_HASH_CHAIN: usize = 8;

impl Archive {
    /// Replaces each credential, wherever it recurs, with one stand-in of the same length and shape.
    /// Returns how many there were, and notes that in the test. After an error nothing has changed.
    ///
    /// `entropy` must be random and then forgotten: with it, a guess at a secret could be checked.
    pub fn redact(&mut self, entropy: [u8; 32]) -> Result<u32, ArchiveError> {
        let secrets = find::find_secrets(self)?;
        self.replace(&secrets, &entropy)?;
        let distinct: HashSet<_> = secrets.iter().map(|it| skeleton::skeleton(it.value.as_bytes())).collect();
        let count = distinct.len() as u32;
        self.test.secrets_replaced = Some(count);
        Ok(count)
    }

    /// Like [`redact`](Self::redact), but only for what steps type into password fields.
    pub fn redact_typed_passwords(&mut self, entropy: [u8; 32]) -> Result<(), ArchiveError> {
        let typed = find::typed_passwords(&self.test);
        let mut secrets = if typed.is_empty() { BTreeSet::new() } else { find::find_secrets(self)? };
        secrets.retain(|secret| typed.contains(&secret.value));
        self.replace(&secrets, &entropy)
    }

    fn replace(&mut self, secrets: &BTreeSet<Secret>, entropy: &[u8; 32]) -> Result<(), ArchiveError> {
        if secrets.is_empty() {
            return Ok(());
        }
        let scrubber = Scrubber::new(secrets, entropy)?;
        let mut test = scrub_index(&self.test, &scrubber).map_err(io::Error::from)?;
        self.scrub_snapshots(&mut test, &scrubber)?;
        let stale = self.rewrite_bodies(&mut test, |body, setting| scrubber.scrub(body, setting))?;
        self.update_hashes(&mut test, stale)?;
        for (old, new) in self.test.steps.iter().zip(&mut test.steps) {
            if let (Action::Type { text: old, password: true, .. }, Action::Type { text, .. }) =
                (&old.action, &mut new.action)
            {
                *text = typed_stand_in(old, entropy);
            }
        }
        self.test = test;
        Ok(())
    }

    fn scrub_snapshots(&mut self, test: &mut Test, scrubber: &Scrubber) -> Result<(), ArchiveError> {
        for stored in test.baselines.iter_mut().flat_map(|baseline| &mut baseline.snapshots) {
            let mut snapshot = self.snapshot(stored.boxes)?;
            let families = snapshot.web_fonts.iter_mut().map(|font| &mut font.family);
            snapshot
                .strings
                .iter_mut()
                .chain(families)
                .for_each(|text| scrubber.scrub_string(text, Setting::Page));
            stored.boxes = self.add_blob(snapshot.encode());
            // They hold parts and hashes of the page's text. The next replay collects them anew.
            stored.facts.clear();
        }
        Ok(())
    }

    /// Passes each distinct body through `rewrite`, which gives `None` to leave it as it is.
    fn rewrite_bodies(
        &mut self,
        test: &mut Test,
        rewrite: impl Fn(&[u8], Setting) -> Option<Vec<u8>>,
    ) -> Result<StaleHashes, ArchiveError> {
        let mut stale = StaleHashes::default();
        let mut done = HashMap::new();
        for exchange in &mut test.exchanges {
            let is_media = matches!(exchange.kind, Kind::Image | Kind::Font | Kind::Media);
            let received = exchange.response.as_mut().and_then(|it| it.body.as_mut());
            let bodies = [(exchange.request.body.as_mut(), true), (received, false)];
            for (digest, is_sent) in
                bodies.into_iter().filter_map(|(digest, is_sent)| Some((digest?, is_sent)))
            {
                *digest = match done.entry((*digest, is_sent)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(slot) => {
                        let old = self.blob(*digest)?;
                        let setting = match is_sent {
                            true => Setting::Data,
                            false if is_media && str::from_utf8(&old).is_err() => Setting::Binary,
                            false => Setting::Page,
                        };
                        let new = rewrite(&old, setting).inspect(|new| stale.note(&old, new));
                        *slot.insert(new.map_or(*digest, |new| self.add_blob(new)))
                    }
                };
            }
        }
        Ok(stale)
    }

    fn update_hashes(&mut self, test: &mut Test, mut stale: StaleHashes) -> Result<(), ArchiveError> {
        for _ in 0..MAX_HASH_CHAIN {
            let Some(updater) = stale.into_updater()? else { break };
            let responses = test.exchanges.iter_mut().filter_map(|exchange| exchange.response.as_mut());
            for (_, value) in responses.flat_map(|response| &mut response.headers.0) {
                if let Some(new) = updater.update(value.as_bytes()) {
                    *value = String::from_utf8_lossy(&new).into_owned();
                }
            }
            stale = self.rewrite_bodies(test, |body, _| updater.update(body))?;
        }
        Ok(())
    }
}

/// A typed password's stand-in, however plain it is and whatever its script.
fn typed_stand_in(password: &str, entropy: &[u8; 32]) -> String {
    let new = stand_in::stand_in(password.as_bytes(), entropy);
    let keeps_shape = password.is_ascii() && new != password.as_bytes();
    String::from_utf8(new).ok().filter(|_| keeps_shape).unwrap_or(password.replace(|key| key != '\n', "x"))
}

/// Scrubs every string of the test. Going through JSON reaches each field, those added later too.
fn scrub_index(test: &Test, scrubber: &Scrubber) -> serde_json::Result<Test> {
    let digests: HashSet<_> = test.digests().map(|digest: Digest| digest.to_string()).collect();
    let mut root = serde_json::to_value(test)?;
    let mut pending = vec![(String::new(), &mut root)];
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::String(text) if !digests.contains(text) => scrub_named(&name, text, scrubber),
            Value::Array(items) => {
                // Headers and storage are pairs of a name and a value.
                let name = if let [Value::String(key), _] = &items[..] { key.clone() } else { String::new() };
                pending.extend(
                    items
                        .iter_mut()
                        .zip([String::new(), name].into_iter().cycle())
                        .map(|(it, name)| (name, it)),
                );
            }
            Value::Object(map) => {
                let scrub_key = |(mut key, value)| {
                    scrubber.scrub_string(&mut key, Setting::Binary);
                    (key, value)
                };
                *map = mem::take(map).into_iter().map(scrub_key).collect();
                let label = map.get("name").and_then(Value::as_str).unwrap_or("value").to_owned();
                pending.extend(
                    map.iter_mut().map(|(key, it)| (if key == "value" { &label } else { key }.clone(), it)),
                );
            }
            _ => {}
        }
    }
    Ok(Test { environment: test.environment.clone(), ..serde_json::from_value(root)? })
}

/// Scrubs a value with its name before it, by which a plain secret is known.
fn scrub_named(name: &str, value: &mut String, scrubber: &Scrubber) {
    let mut line = format!("{}\n{value}", name.replace('\n', " "));
    scrubber.scrub_string(&mut line, Setting::Data);
    if let Some((_, scrubbed)) = line.split_once('\n') {
        scrubbed.clone_into(value);
    }
}
