flows:
  a:
    task: Write the manual
    if: !changed("docs")
