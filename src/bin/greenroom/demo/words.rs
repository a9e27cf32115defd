//! The game's text in the player's language. An overlay such as `lang/de` has its own `words.txt`.

use std::collections::HashMap;

use greenroom::loader::Swap;
use greenroom::{Asset, BoxError, Canvas, Load, LoadContext};

/// Lines of `English = translation`.
pub struct Words(Swap<HashMap<String, String>>);

/// A service, which the title fills.
#[derive(Default)]
pub struct Dictionary(pub Option<Asset<Words>>);

/// Text that has no translation stays as it is.
pub fn translate(canvas: &Canvas, english: &str) -> String {
    let words = canvas.service::<Dictionary>().0.as_ref().map(|words| words.0.get());
    words.and_then(|words| words.get(english).cloned()).unwrap_or(english.into())
}

impl Load for Words {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let file = cx.read().await?;
        let text = file.text();
        let pairs = text.lines().filter_map(|line| line.split_once(" = "));
        Ok(Self(Swap::new(HashMap::from_iter(pairs.map(|(a, b)| (a.into(), b.into()))))))
    }

    /// So it changes in place, in the frame of the switch.
    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }
}
