//! Events as Elastic Common Schema fields.
