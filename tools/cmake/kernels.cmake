# The adapters for other kernels. Zephyr's is a module, in kernel/zephyr.

# An adapter is compiled as part of its user, which has the kernel's headers and configuration.
function(snug_add_kernels root)
    foreach(kernel freertos threadx)
        snug_add_part(${kernel})
        target_sources(snug_${kernel} INTERFACE "${root}/kernel/${kernel}/snug_${kernel}.c")
        target_include_directories(snug_${kernel} SYSTEM INTERFACE "${root}/kernel/${kernel}")
    endforeach()

    # Under the Pico SDK, the first register of SIO has the number of the core that reads it.
    if(PICO_SDK_PATH)
        target_compile_definitions(snug_settings INTERFACE
            SNUG_PICO_SDK SNUG_CORE_NUMBER_ADDRESS=0xD0000000U)
    endif()
endfunction()
