//! Binary search over builds, some of which tell nothing.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Good,
    Bad,
    Unusable,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    /// Any builds between these two are unusable.
    Between {
        good: usize,
        bad: usize,
    },
    /// The oldest usable build is bad.
    StartsBad(usize),
    /// The newest usable build is good.
    EndsGood(usize),
    NothingUsable,
}

/// Searches the builds `0..count`. Both ends are checked, and no build is marked twice.
pub async fn first_bad(count: usize, mut mark: impl AsyncFnMut(usize) -> Mark) -> Finding {
    let mut untried: Vec<usize> = (0..count).collect();
    let (mut good, mut bad) = (None, None);
    while !untried.is_empty() {
        let build = untried.remove(match (good, bad) {
            (None, _) => 0,
            (_, None) => untried.len() - 1,
            _ => untried.len() / 2,
        });
        match mark(build).await {
            Mark::Good => {
                untried.retain(|&other| other > build);
                good = Some(build);
            }
            Mark::Bad => {
                untried.retain(|&other| other < build);
                bad = Some(build);
            }
            Mark::Unusable => {}
        }
    }
    match (good, bad) {
        (Some(good), Some(bad)) => Finding::Between { good, bad },
        (None, Some(bad)) => Finding::StartsBad(bad),
        (Some(good), None) => Finding::EndsGood(good),
        (None, None) => Finding::NothingUsable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_change_is_found_whichever_builds_are_unusable() {
        const COUNT: usize = 7;
        for (change, broken) in (0..=COUNT).flat_map(|change| (0..1u32 << COUNT).map(move |it| (change, it)))
        {
            let is_usable = |build: &usize| broken >> build & 1 == 0;
            let expected = match ((0..change).rfind(is_usable), (change..COUNT).find(is_usable)) {
                (Some(good), Some(bad)) => Finding::Between { good, bad },
                (None, Some(bad)) => Finding::StartsBad(bad),
                (Some(good), None) => Finding::EndsGood(good),
                (None, None) => Finding::NothingUsable,
            };
            let mark = async |build| match build {
                _ if !is_usable(&build) => Mark::Unusable,
                _ if build < change => Mark::Good,
                _ => Mark::Bad,
            };
            assert_eq!(first_bad(COUNT, mark).await, expected);
        }
    }

    #[tokio::test]
    async fn a_thousand_builds_take_a_dozen_tries() {
        let mut tries = 0;
        let mark = async |build| {
            tries += 1;
            if build < 617 { Mark::Good } else { Mark::Bad }
        };
        assert_eq!(first_bad(1000, mark).await, Finding::Between { good: 616, bad: 617 });
        assert!(tries <= 12, "{tries}");
    }
}
