macro_rules! keys {
    ($($name:ident)*) => {
        /// A key, by its place on a US keyboard, so that `W`, `A`, `S` and `D` lie together in any
        /// layout. For what the player types, see [`Input::text`](crate::Input::text).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Key {
            $(#[doc = concat!("The `", stringify!($name), "` key.")] $name,)*
            /// Any key that has no name here.
            Other,
        }

        impl Key {
            pub(super) const ALL: &[Self] = &[$(Self::$name,)* Self::Other];
        }
    };
}

keys! {
    A B C D E F G H I J K L M N O P Q R S T U V W X Y Z
    Digit0 Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9
    F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12
    Up Down Left Right Home End PageUp PageDown Insert Delete
    Space Enter Escape Tab Backspace CapsLock Pause
    ShiftLeft ShiftRight ControlLeft ControlRight AltLeft AltRight
    Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash
    Numpad0 Numpad1 Numpad2 Numpad3 Numpad4 Numpad5 Numpad6 Numpad7 Numpad8 Numpad9
    NumpadAdd NumpadSubtract NumpadMultiply NumpadDivide NumpadDecimal NumpadEnter
}
