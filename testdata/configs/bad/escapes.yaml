defaults: {role: 日本語, "\e[31mred": 1}
