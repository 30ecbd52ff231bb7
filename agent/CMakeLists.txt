shoal_library(shoal_core core shoal_proto PkgConfig::GLIB m)
shoal_library(shoal_common common PkgConfig::GLIB csv m)
shoal_library(shoal_draw draw PkgConfig::GLIB PkgConfig::JANSSON m)
