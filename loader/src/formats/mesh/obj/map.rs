//! A line of an MTL file that names a picture, such as `map_Kd -s 2 2 old wall.png`.

/// Each option, and the most values that it takes.
const OPTIONS: [(&str, usize); 14] = [
    ("-blendu", 1),
    ("-blendv", 1),
    ("-bm", 1),
    ("-boost", 1),
    ("-cc", 1),
    ("-clamp", 1),
    ("-colorspace", 1),
    ("-imfchan", 1),
    ("-mm", 2),
    ("-o", 3),
    ("-s", 3),
    ("-t", 3),
    ("-texres", 1),
    ("-type", 1),
];

pub(super) struct Map {
    pub name: String,
    pub scale: [f32; 2],
    pub offset: [f32; 2],
    pub is_clamped: bool,
    pub bump_scale: f32,
}

impl Map {
    /// Options come before or after the name, which may have spaces and dashes of its own.
    pub fn parse(mut text: &str) -> Option<Self> {
        let mut map = Self {
            name: String::new(),
            scale: [1.0; 2],
            offset: [0.0; 2],
            is_clamped: false,
            bump_scale: 1.0,
        };
        // The last word has to be part of the name.
        while let Some((option, values, rest)) = split_option(text).filter(|it| !it.2.is_empty()) {
            map.set(option, &values);
            text = rest;
        }
        let (name, mut options) = text.split_at(start_of_late_options(text));
        while let Some((option, values, rest)) = split_option(options) {
            map.set(option, &values);
            options = rest;
        }
        map.name = name.trim_end().trim_matches('"').into();
        Some(map).filter(|map| !map.name.is_empty())
    }

    fn set(&mut self, option: &str, values: &[&str]) {
        let fields = match option {
            "-s" => &mut self.scale[..],
            "-o" => &mut self.offset,
            "-bm" => std::slice::from_mut(&mut self.bump_scale),
            "-clamp" => return self.is_clamped = values == ["on"],
            _ => return,
        };
        let numbers = values.iter().map_while(|value| finite(value));
        fields.iter_mut().zip(numbers).for_each(|(field, number)| *field = number);
    }
}

/// What looks like an option is part of the name if an extension comes after it.
fn start_of_late_options(text: &str) -> usize {
    let (mut start, mut rest) = (text.len(), split_word(text).1);
    while !rest.is_empty() {
        let (word, later) = split_word(rest);
        if word.contains('.') && finite(word).is_none() {
            start = text.len();
        } else if OPTIONS.iter().any(|(name, _)| *name == word) {
            start = start.min(text.len() - rest.len());
        }
        rest = later;
    }
    start
}

/// The option at the start of `text`, its values and the rest. An unknown one has one value.
fn split_option(text: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (option, rest) = split_word(text);
    let is_option = option.starts_with('-') && !option.contains('.');
    let (first, mut rest) = split_word(is_option.then_some(rest)?);
    let most = OPTIONS.iter().find(|(name, _)| *name == option).map_or(1, |(_, most)| *most);
    let mut values = vec![first];
    while values.len() < most && finite(split_word(rest).0).is_some() {
        let value;
        (value, rest) = split_word(rest);
        values.push(value);
    }
    Some((option, values, rest))
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub(super) fn finite(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}
