//! The Rollweir progressive-delivery controller.
