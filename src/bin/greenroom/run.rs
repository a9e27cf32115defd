//! The arguments of `greenroom run`, which are there also without the cargo feature `lua`.

use std::path::PathBuf;

use crate::files::Network;
use crate::{play, positive_number};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder or pack with a main.lua, or the URL of such a pack
    pub path: PathBuf,
    /// The most memory that Lua's own values may take, in millions of bytes
    #[arg(long, value_name = "MB", default_value_t = 256.0, value_parser = positive_number)]
    pub lua_memory: f64,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub play: play::Arguments,
}
