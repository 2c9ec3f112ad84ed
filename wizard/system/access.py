"""Whether this account may make a folder somewhere, found out without making one."""

import ctypes
import os
import sys

_FILE_ADD_SUBDIRECTORY = 0x4
_SHARE_EVERYTHING = 0x7
_OPEN_EXISTING = 3
# Without it a folder cannot be opened.
_FILE_FLAG_BACKUP_SEMANTICS = 0x02000000


def may_make_folder_in(folder: str) -> bool:
    if sys.platform != "win32":
        return os.access(folder, os.W_OK)
    # On Windows os.access ignores the access lists, so the folder is opened for that one right.
    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateFileW.restype = ctypes.c_ssize_t
    handle = kernel.CreateFileW(
        folder,
        _FILE_ADD_SUBDIRECTORY,
        _SHARE_EVERYTHING,
        None,
        _OPEN_EXISTING,
        _FILE_FLAG_BACKUP_SEMANTICS,
        None,
    )
    if handle == -1:
        return False
    kernel.CloseHandle(ctypes.c_void_p(handle))
    return True
