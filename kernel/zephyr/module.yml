# Name the folder above this one, kernel/, in EXTRA_ZEPHYR_MODULES.
name: snug
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
