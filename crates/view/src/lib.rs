//! The viewer: its page, the replies that the page asks for, and their server.
